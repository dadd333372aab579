// outcomes: c 5
// oracle adds: if (min(c) < 0) reject("");
data {
  int<lower=0> N;
  vector[N] x;
  array[N] int<lower=0> c;
}
parameters {
  real a;
  real<lower=0> phi;
}
model {
  a ~ normal(0, 1);  // prior
  phi ~ gamma(3, 2);  // prior
  for (i in 1:N) {
    (c[i] == 0) ~ bernoulli_logit(a + x[i]);
    if (c[i] > 0) c[i] ~ poisson(phi) T[1, ];
  }
}
