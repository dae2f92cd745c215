from ari.cli import main

main()
