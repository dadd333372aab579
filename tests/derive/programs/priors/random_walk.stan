data {
  int<lower=0> N;
}
parameters {
  real<lower=0, upper=1> p;
  vector[N] m;
}
model {
  p ~ beta(2, 3);  // prior
  for (i in 2:N) m[i] ~ normal(m[i - 1], 0.5 + p);
  m[1] ~ normal(0, 2);
}
