//! Links the exports of `overseal` into a module. It is a crate of its own so that native builds link no `cdylib`.

use overseal as _;
