// The word box only looks up values that the pipeline computed.
for (const box of document.querySelectorAll(".word-box")) {
  const { words, posts, thousandths } = JSON.parse(box.querySelector("script").textContent);
  const input = box.querySelector("input");
  const rows = box.querySelectorAll("tbody tr");
  const show = () => {
    const word = input.value.trim().toLowerCase();
    const place = words.indexOf(word);
    const shares = thousandths[place] ?? [];
    const largest = Math.max(...shares);
    rows.forEach((row, group) => {
      row.classList.toggle("marked", shares[group] === largest);
      row.querySelector("progress").value = shares[group] ?? 0;
      row.lastElementChild.textContent = place < 0 ? "–" : `${(shares[group] / 10).toFixed(1)}%`;
    });
    const leaders = [...box.querySelectorAll(".marked th")].map((cell) => cell.textContent);
    const count = (number) => number.toLocaleString("en");
    let status = `“${word}” is not among the ${count(words.length)} most frequent words.`;
    if (!word || /\s/.test(word)) status = "Type one word.";
    if (place >= 0) {
      status = `“${word}” is in ${count(posts[place])} of the training posts. `;
      status += `Likeliest: ${leaders.join(", ")}.`;
    }
    box.querySelector("[role=status]").textContent = status;
  };
  input.addEventListener("input", show);
  show();
}
