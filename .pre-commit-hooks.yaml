- id: overseal-check
  name: overseal check
  description: Builds every kustomization and checks its secrets, without a key.
  language: rust
  entry: overseal check
  # A change to any file can break a build elsewhere, so the whole repository is checked.
  pass_filenames: false
- id: overseal-check-system
  name: overseal check
  description: The same, with the overseal that is on PATH.
  language: system
  entry: overseal check
  pass_filenames: false
