export const signedIn = () => true;
export const staff = () => true;
