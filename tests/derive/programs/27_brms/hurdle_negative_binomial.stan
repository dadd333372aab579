// outcomes: c 5
functions {
  real hurdle_neg_binomial_log_lpmf(int y, real eta, real phi, real hu) {
    if (y == 0) {
      return bernoulli_lpmf(1 | hu);
    } else {
      return bernoulli_lpmf(0 | hu) + neg_binomial_2_log_lpmf(y | eta, phi) - log1m((phi / (exp(eta) + phi)) ^ phi);
    }
  }
}
data {
  int<lower=0> N;
  vector[N] x;
  array[N] int<lower=0> c;
}
parameters {
  real a;
  real<lower=0> phi;
  real<lower=0, upper=1> p;
}
model {
  a ~ normal(0, 1);  // prior
  phi ~ gamma(3, 2);  // prior
  p ~ beta(2, 3);  // prior
  for (n in 1:N) {
    target += hurdle_neg_binomial_log_lpmf(c[n] | a + x[n], 1 + phi, p);
  }
}
