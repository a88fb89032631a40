/** On a touch screen, focusing a field raises a keyboard over what the person came to see. */
export const isTouch = matchMedia("(pointer: coarse)");
