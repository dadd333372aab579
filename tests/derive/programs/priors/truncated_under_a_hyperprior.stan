parameters {
  real a;
  real<lower=0> m;
}
model {
  a ~ normal(0, 1);  // prior
  m ~ normal(a, 1) T[0, ];
}
