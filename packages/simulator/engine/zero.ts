/**
 * 0 as a float, for a field that will hold fractions. If it began as a whole number, V8 would lay its object out anew at
 * the first fraction, discard the code compiled so far, and from then on check that object's type at every use.
 */
export const ZERO = 0 * Number.EPSILON;
