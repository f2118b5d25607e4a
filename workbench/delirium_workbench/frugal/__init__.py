"""Fast-and-frugal trees: Phillips, Neth, Woike and Gaissmaier (2017), as the R package FFTrees grows them."""
