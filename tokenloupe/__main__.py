from tokenloupe.cli import main

raise SystemExit(main())
