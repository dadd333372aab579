// outcomes: y 5
// check: series
data {
  int<lower=0> N;
  vector[N] y;
}
parameters {
  real a;
  real<lower=0> s;
  real<lower=0, upper=1> p;
}
transformed parameters {
  vector[N] scale;
  scale[1] = s;
  for (i in 2:N) scale[i] = sqrt(0.1 + p * square(y[i - 1] - a) + 0.2 * square(scale[i - 1]));
}
model {
  a ~ normal(0, 1);  // prior
  s ~ exponential(1);  // prior
  p ~ beta(2, 3);  // prior
  y ~ normal(a, scale);
}
