parameters {
  real<lower=0.2, upper=5> k;
  real<lower=0> m;
}
model {
  m ~ normal(-1, k);
}
