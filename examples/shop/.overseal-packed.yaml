# Written by `overseal pack`, to tell your edits from what `kpt pkg update` leaves behind.
".sops.yaml": "e02b0727f8f2f21f4eaa7b94110c6c80dd4acee51ca4cadf801e019778b731b8"
"overlays/prod/database.enc.yaml": "df07a87bfba281232202dc676d59b0880b3022f3c18c7ba7859cf054ab2c5da2"
"overlays/prod/payments.enc.yaml": "0ba87337d9b217792320231f054e4b5be7881d00a240462ed0ff508e2ff6f4bb"
