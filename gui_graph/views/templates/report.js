"use strict";
const $ = selector => document.querySelector(selector);
const sections = [...document.querySelectorAll("section")];
const frames = [...document.querySelectorAll(".film a")];
const film = $(".film");
let current = 0;

function develop(shot) {
  if (shot.querySelector("img")) return;
  const image = new Image();
  image.alt = shot.dataset.alt;
  image.decoding = "sync";
  image.src = document.getElementById(`picture-${shot.dataset.picture}`).textContent;
  shot.prepend(image);
}

// Only the pictures in sight are held decoded, however long the run.
const sight = new IntersectionObserver(entries => {
  for (const { target, isIntersecting } of entries) {
    if (isIntersecting) develop(target);
    else target.querySelector("img")?.remove();
  }
}, { root: film, rootMargin: "0px 400px" });
film.querySelectorAll("[data-picture]").forEach(shot => sight.observe(shot));

function outlineElements(details) {
  const svg = details.closest("section").querySelector("figure:first-child .gg-shot svg");
  svg?.querySelectorAll("rect").forEach(rect => rect.remove());
  if (!details.open) return;
  // The list is our own markup, whose values were escaped when the page was written.
  details.lastElementChild.innerHTML = document.getElementById(`list-${details.dataset.list}`).textContent;
  for (const row of svg ? details.querySelectorAll("tbody tr") : []) {
    const [left, top, right, bottom] = row.lastElementChild.textContent.split(",").map(Number);
    const box = { x: left - details.dataset.left, y: top - details.dataset.top, width: right - left, height: bottom - top };
    const rect = document.createElementNS(svg.namespaceURI, "rect");
    for (const [name, value] of Object.entries(box)) rect.setAttribute(name, value);
    svg.prepend(rect);
    row.onpointerenter = () => rect.classList.add("pointed");
    row.onpointerleave = () => rect.classList.remove("pointed");
  }
}

function show(place) {
  const old = sections[current], listed = old.querySelector(".gg-elements")?.open ?? false;
  old.classList.remove("shown");
  old.querySelectorAll("img").forEach(image => image.remove());
  frames[current].removeAttribute("aria-current");
  current = Math.max(0, Math.min(place, sections.length - 1));
  const section = sections[current], frame = frames[current], last = current === sections.length - 1;
  section.classList.add("shown");
  section.querySelectorAll("[data-picture]").forEach(develop);
  section.querySelector(".gg-elements")?.toggleAttribute("open", listed);
  frame.setAttribute("aria-current", "step");
  film.scrollLeft = frame.offsetLeft - (film.clientWidth - frame.offsetWidth) / 2;
  $("output").textContent = last ? "The end" : `Step ${current + 1} of ${sections.length - 1}`;
  $("#previous").disabled = current === 0;
  $("#next").disabled = last;
}

function go(place) {
  show(place);
  history.replaceState(null, "", `#${sections[current].id}`);
}

function follow() {
  show(sections.findIndex(section => `#${section.id}` === location.hash));
}

addEventListener("hashchange", follow);
addEventListener("toggle", ({ target }) => target.dataset.list && outlineElements(target), true);
addEventListener("keydown", event => {
  const place = { ArrowLeft: current - 1, ArrowRight: current + 1, Home: 0, End: Infinity }[event.key];
  if (place === undefined || event.altKey || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  go(place);
});
frames.forEach((frame, place) => frame.addEventListener("click", event => { event.preventDefault(); go(place); }));
$("#previous").onclick = () => go(current - 1);
$("#next").onclick = () => go(current + 1);
$("main").onclick = ({ target }) => target.closest(".gg-shot") && $("main").classList.toggle("large");
follow();
