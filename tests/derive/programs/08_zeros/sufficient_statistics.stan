// outcomes: c 1
// check: units
data {
  int<lower=0> N;
  array[N] int<lower=0> c;
}
transformed data {
  int zeros = 0;
  for (i in 1:N) zeros += c[i] == 0;
}
parameters {
  real<lower=0> phi;
  real<lower=0, upper=1> p;
}
model {
  phi ~ gamma(3, 2);  // prior
  p ~ beta(2, 3);  // prior
  target += zeros * log_mix(p, 0, -phi);  // no log_lik: one joint term; no replicates: hand
  target += (N - zeros) * log1m(p);
  for (i in 1:N) {
    if (c[i] > 0) c[i] ~ poisson(phi);
  }
}
