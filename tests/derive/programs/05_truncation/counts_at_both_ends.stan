// outcomes: n 5
data {
  int<lower=0> N;
  vector[N] x;
  array[N] int<lower=1> n;
}
parameters {
  real a;
  real<lower=0> phi;
}
model {
  a ~ normal(0, 1);  // prior
  phi ~ gamma(3, 2);  // prior
  n ~ neg_binomial_2(exp(a + x), phi) T[1, 4];
}
