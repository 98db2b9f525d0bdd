// Shows the details of whatever part of a chart is pointed at or touched.

const GAP = 14;

const tip = Object.assign(document.createElement("div"), { id: "tip", hidden: true });
document.body.append(tip);

/** @param {PointerEvent} event */
function follow({ target, clientX, clientY }) {
  const text = target instanceof Element ? target.closest("[data-tip]")?.getAttribute("data-tip") : null;
  tip.hidden = !text;
  if (!text) return;
  tip.textContent = text;
  // Measured in the corner, where no edge makes it wrap.
  tip.style.inset = "0 auto auto 0";
  const { width, height } = tip.getBoundingClientRect();
  const left = clientX + GAP + width < innerWidth ? clientX + GAP : Math.max(0, clientX - GAP - width);
  tip.style.inset = `${Math.max(0, Math.min(clientY + GAP, innerHeight - height))}px auto auto ${left}px`;
}

function hide() {
  tip.hidden = true;
}

document.addEventListener("pointermove", follow);
document.addEventListener("pointerdown", follow);
document.addEventListener("scroll", hide, true);
document.addEventListener("keydown", hide);
