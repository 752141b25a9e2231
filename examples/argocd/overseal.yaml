version: 1
# In a clone of this repository, Overseal would know the address from git.
sources:
  https://git.example.com/org/fleet.git: .
