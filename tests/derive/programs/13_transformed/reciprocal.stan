// outcomes: t 5
// oracle adds: target += -2 * sum(log(t));
data {
  int<lower=0> N;
  vector<lower=0>[N] w;
  vector<lower=0>[N] t;
}
parameters {
  real<lower=0> phi;
}
model {
  phi ~ gamma(3, 2);  // prior
  1 ./ t ~ gamma(2 + phi, 2 + w);
}
