parameters {
  real<lower=0> m;
}
model {
  m ~ normal(0, 1);
}
