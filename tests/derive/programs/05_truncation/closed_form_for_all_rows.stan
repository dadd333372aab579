// outcomes: n 5
// oracle adds: if (min(n) < 1) reject("");
data {
  int<lower=0> N;
  array[N] int<lower=1> n;
}
parameters {
  real<lower=0> phi;
}
model {
  phi ~ gamma(3, 2);  // prior
  n ~ poisson(phi);
  target += -N * log1m_exp(-phi);  // nothing: may be a prior, or part of the likelihood
}
