/** Drops case and accents while keeping each character in its place. */
const simplify = (text: string) =>
  text.replace(/./gs, (character) => {
    const [base = character] = character.normalize("NFD").match(/^\P{M}(?=\p{M}+$)/u) ?? [];
    return base.toLowerCase().charAt(0);
  });

/** Splits a snippet into pieces, of which every second one is a word of the query. */
export function markWords(snippet: string, query: string) {
  const words = simplify(query.normalize()).match(/[\p{L}\p{N}]+/gu) ?? [];
  if (!words.length) return [snippet];
  const pattern = new RegExp(`(${words.sort((a, b) => b.length - a.length).join("|")})`, "u");
  let end = 0;
  return simplify(snippet)
    .split(pattern)
    .map(({ length }) => {
      end += length;
      return snippet.slice(end - length, end);
    });
}
