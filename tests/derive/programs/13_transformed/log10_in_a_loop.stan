// outcomes: t 5
// oracle adds: target += -sum(log(t * log(10)));
data {
  int<lower=0> N;
  vector[N] x;
  vector<lower=0>[N] t;
}
transformed data {
  vector[N] digits;
  for (i in 1:N) digits[i] = log10(t[i]);
}
parameters {
  real b;
  real<lower=0> s;
}
model {
  b ~ normal(0.5, 2);  // prior
  s ~ exponential(1);  // prior
  digits ~ normal(b * x, s / 3);
}
