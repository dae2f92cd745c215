export const paperView = () => null;
