from speechlens.cli import main

raise SystemExit(main())
