parameters {
  real<upper=1> m;
}
model {
  target += cauchy_lpdf(m | 1, 2);
}
