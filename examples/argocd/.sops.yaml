creation_rules:
  # The recipient is the public half of ../demo-key.txt.
  - path_regex: \.enc\.yaml$
    age: age1tr65kappz7y54artm4hkv6kw9yq53mcqutvx3zsysxqavdtald5q0mn257
    encrypted_regex: ^(data|stringData)$
stores:
  yaml:
    indent: 2
