from cogcast.cli import main

main()
