from delirium_cds.cli import main

main()
