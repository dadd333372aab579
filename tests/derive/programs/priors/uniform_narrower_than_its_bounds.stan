parameters {
  real<lower=0, upper=10> m;
  real<lower=1> other;
}
model {
  m ~ uniform(2, 3);
  other ~ uniform(0, 4);
}
