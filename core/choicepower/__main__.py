from choicepower.cli.app import main

main()
