parameters {
  real<lower=0.5, upper=3> least;
  real<lower=least> m;
}
model {
  m ~ pareto(least, 3);
}
