export const reviewsView = () => null;
