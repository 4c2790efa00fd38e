// Starts the page. The build puts this module last.
import { setUpGridKeys } from "./grid_keys.js";
import { readScene } from "./scene.js";
import { setUpTables } from "./tables.js";
import { startViewer } from "./viewer.js";

setUpTables();

const sceneElement = document.getElementById("scene");
if (sceneElement) {
  const viewer = startViewer(readScene(JSON.parse(sceneElement.textContent ?? "")));

  // For the browser's console, and for tests, which cannot find a span on a canvas otherwise.
  Object.assign(window, { tracepipe: viewer });
}

setUpGridKeys();
