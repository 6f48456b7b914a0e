from sincfit.cli.main import main

main()
