// The files of all examples but the first, by their paths from here.

export default import.meta.glob<string>(["../examples/**", "../../examples/{wiki,flux,argocd}/**"], {
  query: "?raw",
  import: "default",
  eager: true,
  exhaustive: true,
});
