// outcomes: n 5
// oracle adds: if (max(n) > 4) reject("");
data {
  int<lower=0> N;
  array[N] int<lower=1> n;
}
parameters {
  real<lower=0> phi;
}
model {
  phi ~ gamma(3, 2);  // prior
  for (i in 1:N) target += poisson_lpmf(n[i] | 2 + phi) - poisson_lcdf(4 | 2 + phi);
}
