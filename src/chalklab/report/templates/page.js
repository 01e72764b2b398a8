// A download reuses its picture's address, so that the page holds each picture once.
for (const link of document.querySelectorAll(".picture a[download]")) {
  link.href = link.closest(".picture").querySelector("img").src;
}
