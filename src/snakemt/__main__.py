from snakemt.cli import main

main()
