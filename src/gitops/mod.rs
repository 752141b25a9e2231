//! Argo CD and Flux objects, turned into builds.
