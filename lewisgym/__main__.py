from lewisgym.cli import main

main()
