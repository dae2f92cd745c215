export const gateView = () => null;
