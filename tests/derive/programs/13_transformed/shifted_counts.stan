// outcomes: n 5
data {
  int<lower=0> N;
  array[N] int<lower=1> n;
}
transformed data {
  array[N] int extra;
  for (i in 1:N) extra[i] = n[i] - 1;
}
parameters {
  real<lower=0> phi;
}
model {
  phi ~ gamma(3, 2);  // prior
  extra ~ poisson(phi);
}
