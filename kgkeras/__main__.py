from kgkeras.cli import main

main()
