// The report's data, as `content.py` wrote it. The page adds three fields to an artifact: its
// `address`, the element of its `card`, and the promise of that card's `drawing`.

export const report = JSON.parse(document.getElementById("data").textContent);
export const { artifacts, against, tests } = report;

// What is large comes as base64 of deflated JSON.
export function unpacked(value) {
  if (typeof value !== "string") return Promise.resolve(value);
  const bytes = Uint8Array.from(atob(value), (character) => character.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Response(stream).json();
}

// Gives all that is on an artifact's card.
export async function contentOf(artifact) {
  const parts = artifact.figures.map((each) => (each.type === "packed" ? each.figures : each));
  const [content, ...figures] = await Promise.all([artifact.content, ...parts].map(unpacked));
  return { ...content, figures: figures.flat() };
}

export const testsOn = (artifact) => tests.filter((test) => test.files.includes(artifact.name));
