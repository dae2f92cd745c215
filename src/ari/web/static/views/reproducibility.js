export const reproducibilityView = () => null;
