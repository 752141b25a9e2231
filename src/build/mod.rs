//! The kustomize pipeline.
