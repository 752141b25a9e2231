//! OpenPGP messages that wrap a SOPS data key.
