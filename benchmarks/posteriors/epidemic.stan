// An outbreak in a closed population: susceptible and infected shares.
functions {
  vector outbreak(real t, vector u, real contact, real recovery) {
    real infections = contact * u[1] * u[2];
    return [-infections, infections - recovery * u[2]]';
  }
}
data {
  int<lower=1> N;
  int<lower=1> population;
  array[N] real<lower=0> day;
  array[N] int<lower=0> sick;
}
transformed data {
  vector[2] start = [1 - 5.0 / population, 5.0 / population]';
}
parameters {
  real<lower=0> contact;
  real<lower=0> recovery;
  real<lower=0> phi;
}
transformed parameters {
  array[N] vector[2] u = ode_rk45(outbreak, start, 0, day, contact, recovery);
}
model {
  contact ~ lognormal(0, 0.5);
  recovery ~ lognormal(-1, 0.5);
  phi ~ gamma(2, 0.1);
  sick ~ neg_binomial_2(population * to_vector(u[:, 2]), phi);
}
