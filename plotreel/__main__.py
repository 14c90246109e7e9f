from plotreel.cli import main

main()
