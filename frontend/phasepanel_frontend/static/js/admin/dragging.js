// Dragging across an element, with a mouse, a pen or a finger.

function pointOf(element, event) {
  const box = element.getBoundingClientRect();
  // Near an edge means the edge, or a mask would leave a sliver of what it hides.
  const snap = (share) => (share < 0.01 ? 0 : share > 0.99 ? 1 : Math.round(share * 1000) / 1000);
  return [snap((event.clientX - box.left) / box.width), snap((event.clientY - box.top) / box.height)];
}

// `begin` is called as a drag starts. What it returns is then called at each move, with the
// rectangle so far in fractions of the element.
export function onDrag(element, begin) {
  element.addEventListener("pointerdown", (down) => {
    down.preventDefault();
    element.setPointerCapture(down.pointerId);
    const [x0, y0] = pointOf(element, down);
    const follow = begin();
    element.onpointermove = (move) => {
      const [x1, y1] = pointOf(element, move);
      follow({ x: Math.min(x0, x1), y: Math.min(y0, y1), width: Math.abs(x1 - x0), height: Math.abs(y1 - y0) });
    };
    element.onlostpointercapture = () => (element.onpointermove = null);
  });
}
