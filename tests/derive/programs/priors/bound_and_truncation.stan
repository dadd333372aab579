parameters {
  real<lower=0> m;
  real<lower=-1, upper=2> other;
}
model {
  m ~ normal(1, 2) T[0, ];
  other ~ logistic(0, 1) T[-3, 1];
}
